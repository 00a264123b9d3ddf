#!/bin/sh
# Prints the .env file that docker-compose.yml needs, with new random secrets.
set -eu

for name in POSTGRES_PASSWORD REDIS_PASSWORD S3_SECRET_KEY; do
  echo "LEAFSET_$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done
