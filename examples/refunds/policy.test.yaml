# Run with: holdpoint policy test
defaults:
  tool: issue_refund
  facts: { customer: cus_17, currency: usd, paid: 140000, refundable: 140000, disputed: false }

cases:
  - name: a small refund needs nobody
    args: { chargeId: ch_1, amount: 5000, currency: usd }
    expect: allow
  - name: splitting a refund gets nowhere
    args: { chargeId: ch_1, amount: 4000, currency: usd }
    totals: { customerDay: 4000 } # before this call
    expect: review
    approvers: [[lead1, lead2]]
  - name: a run of small refunds is stopped for a look
    args: { chargeId: ch_1, amount: 100, currency: usd }
    totals: { refundsHour: 50 }
    expect: review
  - name: finance signs off a large refund
    args: { chargeId: ch_1, amount: 50001, currency: usd }
    expect: review
    approvers: [[lead1, lead2], [fin1, fin2]]
  - name: yen have their own limit
    args: { chargeId: ch_1, amount: 7500, currency: jpy }
    facts: { customer: cus_17, currency: jpy, refundable: 90000, disputed: false }
    expect: allow
  - name: a currency with no limit goes to finance
    args: { chargeId: ch_1, amount: 100, currency: kwd }
    facts: { customer: cus_17, currency: kwd, refundable: 90000, disputed: false }
    expect: review
    rule: large refunds and other currencies
  - name: the agent cannot claim a cheaper currency
    args: { chargeId: ch_1, amount: 7500, currency: jpy }
    expect: deny
    rule: wrong currency
  - name: nobody can refund more than was paid
    args: { chargeId: ch_1, amount: 140001, currency: usd }
    expect: deny
    rule: more than was paid
  - name: a disputed charge is left to the dispute
    args: { chargeId: ch_1, amount: 100, currency: usd }
    facts: { customer: cus_17, currency: usd, refundable: 90000, disputed: true }
    expect: deny
    rule: disputed
