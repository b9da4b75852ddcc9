"""An agent's loop, with a scripted model. Kill it and start it again: nothing runs twice."""

import hashlib
import json
import sys

from holdpoint import Holdpoint, HoldpointError

order = sys.argv[1] if len(sys.argv) > 1 else "1010"
run_id = f"ticket-{order}"


def model(tools, results):
    """Stands in for a real one. Gives its next call, or None when it has finished."""
    script = [
        ("lookup_order", {"orderId": order}),
        ("send_email", {"orderId": order, "text": "We have asked for your refund."}),
        ("issue_refund", {"orderId": order, "amount": 12000}),
    ]
    return script[len(results)] if len(results) < len(script) else None


holdpoint = Holdpoint()
tools, results = holdpoint.tools(), []
while proposal := model(tools, results):
    key = hashlib.sha256(json.dumps([run_id, len(results), proposal], sort_keys=True).encode()).hexdigest()
    try:
        call = holdpoint.call(*proposal, key=key, runId=run_id)
        results.append({name: call.get(name) for name in ("status", "message", "result")})
    except HoldpointError as error:
        if error.code != "invalid_args":
            raise
        results.append({"status": "refused", "message": str(error)})

for result in results:
    print(json.dumps(result))
