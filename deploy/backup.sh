#!/usr/bin/env bash
# Saves the PostgreSQL database and the S3 bucket that LEAFSET_* name to a folder, or restores them.
# Needs pg_dump, pg_restore and rclone. See docs/operations.md.
set -euo pipefail
umask 077

if [[ $# -ne 2 || ! $1 =~ ^(save|restore)$ ]]; then
  echo "usage: $0 save|restore FOLDER" >&2
  exit 2
fi
folder=$2
database=${LEAFSET_DATABASE_URL/#postgresql+psycopg:/postgresql:}
bucket=:s3:${LEAFSET_S3_BUCKET:-leafset}
export RCLONE_CONFIG=/dev/null RCLONE_S3_PROVIDER=Other \
  RCLONE_S3_ENDPOINT=$LEAFSET_S3_ENDPOINT RCLONE_S3_REGION=${LEAFSET_S3_REGION:-us-east-1} \
  RCLONE_S3_ACCESS_KEY_ID=$LEAFSET_S3_ACCESS_KEY RCLONE_S3_SECRET_ACCESS_KEY=$LEAFSET_S3_SECRET_KEY

if [[ $1 == save ]]; then
  # A blob's name fixes its content. Copied before the dump and after it, the bucket may change
  # meanwhile. What only the earlier dump needs is kept until the new one has replaced it.
  rclone sync --size-only --backup-dir "$folder/earlier-blobs" "$bucket" "$folder/blobs"
  pg_dump --format=custom --file="$folder/records.partial" "$database"
  rclone copy --size-only "$bucket" "$folder/blobs"
  mv "$folder/records.partial" "$folder/records.dump"
  rm -rf "$folder/earlier-blobs"
else
  # Blobs come first, so that an interrupted restore can be run again.
  for blobs in "$folder"/*blobs; do
    rclone copy --size-only "$blobs" "$bucket"
  done
  # This fails, and changes no record, if the database has Leafset's tables already.
  pg_restore --single-transaction --no-owner --no-privileges --dbname="$database" "$folder/records.dump"
fi
