#!/bin/sh
# Creates TEMPORAL_NAMESPACE if it is missing. Holdpoint needs no closed workflow, so retention is short.
set -eu

for _ in $(seq 60); do
  temporal operator namespace describe --namespace "$TEMPORAL_NAMESPACE" >/dev/null 2>&1 && exit 0
  temporal operator namespace create --namespace "$TEMPORAL_NAMESPACE" --retention 72h || sleep 2
done
echo "Temporal at $TEMPORAL_ADDRESS did not create the namespace $TEMPORAL_NAMESPACE." >&2
exit 1
