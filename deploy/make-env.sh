#!/bin/sh
# Writes the secrets that docker-compose.yml needs to .env in the current folder.
set -eu

if [ -e .env ]; then
  echo ".env exists already, and new secrets would lock you out of the data. Nothing was changed." >&2
  exit 1
fi

umask 077
for name in HOLDPOINT_SECRET HOLDPOINT_DB_PASSWORD TEMPORAL_DB_PASSWORD POSTGRES_PASSWORD MAILPIT_PASSWORD; do
  echo "$name=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')"
done >.env
echo "Wrote .env. Keep a copy of HOLDPOINT_SECRET elsewhere: no backup can be restored without it."
