# The length of an id column in Temporal's PostgreSQL schema.
limit.maxIDLength:
  - value: 255
