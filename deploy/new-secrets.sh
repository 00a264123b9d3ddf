#!/bin/sh
# Adds the secrets that docker-compose.yml needs to .env, or to the given file, unless it has them.
set -eu
umask 077

file=${1:-.env}
touch "$file"
for name in LEAFSET_POSTGRES_PASSWORD LEAFSET_REDIS_PASSWORD LEAFSET_S3_SECRET_KEY; do
  grep -Eq "^[[:space:]]*(export[[:space:]]+)?$name[[:space:]]*[=:][[:space:]]*[\"']?[^\"'[:space:]]" "$file" && continue
  chmod go-rwx "$file"
  # The last line may lack its end.
  [ -z "$(tail -c 1 "$file")" ] || echo >>"$file"
  echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>"$file"
done
