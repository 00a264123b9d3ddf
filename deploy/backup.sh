#!/usr/bin/env bash
# Saves the PostgreSQL database and the S3 bucket that LEAFSET_* name to a folder, or restores them.
# Needs psql, pg_dump, pg_restore and rclone. See docs/server.md.
set -euo pipefail
umask 077
export LC_ALL=C

fail() {
  echo "error: $*" >&2
  exit 2
}

query() {
  psql --no-psqlrc --no-align --tuples-only --command="$1" "$database"
}

has_tables() {
  local found
  found=$(query "SELECT to_regclass('models') IS NOT NULL") || exit
  [[ $found == t ]]
}

# Oldest first. A save gets its name, which is its time, only once it is whole.
dated_saves() {
  local save
  for save in "$folder"/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]T[0-9][0-9][0-9][0-9][0-9][0-9]Z; do
    if [[ -f $save/records.dump ]]; then echo "$save"; fi
  done
}

# The folder itself may be one save. Prints nothing if there is none.
newest_save() {
  {
    if [[ -f $folder/records.dump ]]; then echo "$folder"; fi
    dated_saves
  } | tail -n 1
}

saved_clients() {
  pg_restore --data-only --table=clients --file=- "$1/records.dump" |
    awk '/^\\\.$/ { rows = 0 } rows { print $1 } /^COPY / { rows = 1 }' | sort
}

saved_files() {
  (cd "$1" && find ./*blobs -type f) | cut -d / -f 3- | sort -u
}

# The names follow leafset_platform/storage. Release 0.1.0 kept a zip in one part, and a place as a list.
needed_files() {
  query "
    WITH live AS (
      SELECT leaves.client_id, digest, entry FROM leaves JOIN plants ON plants.id = plant_id
      WHERE digest IS NOT NULL AND NOT leaves.deleted AND NOT plants.deleted
    ), zip_ranges (batch_id, part_bytes, start, length) AS (
      SELECT entry->>'batch_id', (entry->>'part_bytes')::bigint,
             (entry#>>'{place,start}')::bigint, (entry#>>'{place,length}')::bigint
      FROM live WHERE entry IS NOT NULL
      UNION ALL
      SELECT id, (to_json(batches)->>'part_bytes')::bigint, 0, size
      FROM batches WHERE NOT sealed AND NOT deleted
    )
    SELECT 'models/' || id FROM models
    UNION
    SELECT 'images/' || client_id || '/' || digest FROM live WHERE entry IS NULL
    UNION
    SELECT 'batches/' || batch_id || '.zip' || CASE WHEN part > 0 THEN '.' || part ELSE '' END
    FROM zip_ranges, generate_series(
      coalesce(start / part_bytes, 0), coalesce((start + length - 1) / part_bytes, 0)
    ) AS part" | sort
}

# A saved zip may hold images that were deleted since. The service then wipes them again.
forget_wipes() {
  local wipes
  wipes=$(query "SELECT count(*) FROM pg_attribute
                 WHERE attrelid = to_regclass('batches') AND attname = 'wiped_bytes'")
  [[ $wipes == 0 ]] ||
    query "UPDATE batches SET wiped_bytes = NULL, archive_stale = true
           WHERE wiped_bytes IS NOT NULL" >/dev/null
}

# Keys that were revoked after the save, as noted in the bucket and in the saves beside it.
revoke_again() {
  local ids
  ids=$({
    RCLONE_INCLUDE='*' rclone lsf "$bucket/revoked-keys"
    ls "$last"/../*Z/blobs/revoked-keys 2>/dev/null || true
  } | sed -n '/^[0-9a-f]\{12\}$/p' | paste -s -d , -)
  query "UPDATE api_keys SET revoked_at = now()
         WHERE revoked_at IS NULL AND id = ANY ('{$ids}')" >/dev/null
}

lock() {
  if ! ln -s $$ "$folder/lock" 2>/dev/null; then
    ! kill -0 "$(readlink "$folder/lock")" 2>/dev/null || fail "another save into $folder is running"
    rm -f "$folder/lock"
    # A disk with no links, such as exFAT, goes without the lock.
    ln -s $$ "$folder/lock" 2>/dev/null || true
  fi
}

# Clients are never removed, so a database that lacks one is not the one that was saved.
require_same_deployment() {
  saved_clients "$last" >"$draft/clients.saved" ||
    fail "cannot read $last/records.dump; move that save away, or save to another folder"
  query "SELECT id FROM clients" | sort >"$draft/clients.now"
  [[ -z $(comm -23 "$draft/clients.saved" "$draft/clients.now") ]] ||
    fail "$folder holds the backup of another deployment, or of a later state of this one;" \
      "nothing was saved. Restore it, or save to another folder"
}

require_needed_files() {
  saved_files "$draft" | comm -13 - "$draft/needed" >"$draft/missing"
  [[ -s $draft/missing ]] || return 0
  local lack
  lack="the bucket lacks $(grep -c . "$draft/missing") of the files that the records need"
  if [[ $last && $(saved_files "$last" | comm -12 - "$draft/missing") ]]; then
    fail "$lack; nothing was saved. Check LEAFSET_S3_BUCKET, or copy them back: $0 restore-files $folder"
  elif grep -q '^models/' "$draft/missing"; then
    fail "$lack, a model among them; nothing was saved. Check LEAFSET_S3_BUCKET, or upload it again"
  fi
  echo "warning: $lack, such as $(head -n 1 "$draft/missing")" >&2
}

save() {
  local kept=${LEAFSET_BACKUPS_KEPT:-2} name
  [[ $kept =~ ^[1-9][0-9]*$ ]] || fail "LEAFSET_BACKUPS_KEPT must be 1 or more"
  has_tables || fail "the database has no Leafset tables; nothing was saved"
  mkdir -p "$folder"
  lock
  draft=$folder/unfinished-save
  trap 'rm -rf "$draft" "$folder/lock"' EXIT
  rm -rf "$draft"
  mkdir -p "$draft/blobs"

  last=$(newest_save)
  if [[ $last ]]; then
    require_same_deployment
    # Saves share the files that have not changed. With no hard links, rclone copies them all.
    cp -Rl "$last/blobs" "$draft" 2>/dev/null || true
  fi
  # --backup-dir moves a changed file aside, so that a shared one is never written to.
  rclone sync --use-server-modtime --backup-dir "$draft/replaced" "$bucket" "$draft/blobs"
  pg_dump --format=custom --file="$draft/records.dump" "$database"
  needed_files >"$draft/needed"
  # Copied before the dump and after it, the bucket may change meanwhile.
  rclone copy --ignore-existing "$bucket" "$draft/blobs"
  require_needed_files
  rm -rf "$draft"/{replaced,needed,missing,clients.*}

  until name=$folder/$(date -u +%Y-%m-%dT%H%M%SZ) && [[ ! -e $name ]]; do sleep 1; done
  [[ $name > $last ]] || fail "the clock is behind the time of $last; nothing was saved"
  sync
  mv "$draft" "$name"
  dated_saves | sort -r | tail -n "+$((kept + 1))" | while IFS= read -r old; do
    mv "$old" "$draft"
    rm -rf "$draft"
  done
  echo "Saved to $name." >&2
  if [[ -f $folder/records.dump ]]; then
    echo "warning: records.dump and blobs in $folder are an earlier save that is no longer" \
      "renewed; use the dated saves, and remove those two when you can spare them" >&2
  fi
}

restore_files() {
  local blobs
  for blobs in "$last"/*blobs; do
    rclone copy "$@" "$blobs" "$bucket"
  done
}

[[ $# -eq 2 && $1 =~ ^(save|restore|restore-files)$ ]] ||
  fail "usage: $0 save|restore|restore-files FOLDER"
for program in psql pg_dump pg_restore rclone; do
  command -v "$program" >/dev/null || fail "install $program"
done
[[ ${LEAFSET_DATABASE_URL:-} ]] || fail "LEAFSET_DATABASE_URL is not set"
[[ ${LEAFSET_S3_ENDPOINT:-} ]] || fail "LEAFSET_S3_ENDPOINT is not set"

# Absolute, or rclone would take a name with a colon for a remote.
[[ $2 == /* ]] && folder=${2%/} || folder=$PWD/${2%/}
database=${LEAFSET_DATABASE_URL/#postgresql+psycopg:/postgresql:}
bucket=:s3:${LEAFSET_S3_BUCKET:-leafset}
[[ $LEAFSET_S3_ENDPOINT == *://* ]] || LEAFSET_S3_ENDPOINT=http://$LEAFSET_S3_ENDPOINT
export RCLONE_CONFIG=/dev/null RCLONE_S3_PROVIDER=Other \
  RCLONE_S3_ENDPOINT=$LEAFSET_S3_ENDPOINT RCLONE_S3_REGION=${LEAFSET_S3_REGION:-} \
  RCLONE_S3_ACCESS_KEY_ID=${LEAFSET_S3_ACCESS_KEY:-} \
  RCLONE_S3_SECRET_ACCESS_KEY=${LEAFSET_S3_SECRET_KEY:-} \
  RCLONE_S3_SESSION_TOKEN=${LEAFSET_S3_SESSION_TOKEN:-}
if [[ ${LEAFSET_S3_CREDENTIALS:-keys} != keys ]]; then
  export RCLONE_S3_ENV_AUTH=true RCLONE_S3_ACCESS_KEY_ID='' RCLONE_S3_SECRET_ACCESS_KEY=''
elif [[ -z $RCLONE_S3_ACCESS_KEY_ID ]]; then
  [[ ${AWS_ACCESS_KEY_ID:-} ]] || fail "LEAFSET_S3_ACCESS_KEY is not set"
  export RCLONE_S3_ENV_AUTH=true
fi
# The bucket may hold other programs' files, which a restore must not put back as they were.
hex='[0-9a-f]+'
own="(models|weights)/$hex|images/$hex/$hex(\.jpg|\.tiff)?|batches/$hex\.(manifest|zip[.0-9]*)"
export RCLONE_INCLUDE="/{{($own|revoked-keys/[0-9a-z]+)}}"

if [[ $1 == save ]]; then
  save
  exit
fi
last=$(newest_save)
[[ $last ]] || fail "$folder holds no backup"
if [[ $1 == restore-files ]]; then
  restore_files --ignore-existing
else
  ! has_tables || fail "a deployment already exists in the database; restore into an empty one"
  # Files come first, so that an interrupted restore can be run again.
  restore_files --checksum
  pg_restore --single-transaction --no-owner --no-privileges --dbname="$database" "$last/records.dump"
  revoke_again
fi
forget_wipes
echo "Restored from $last." >&2
