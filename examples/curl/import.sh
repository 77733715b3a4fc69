#!/bin/sh
# Imports a file with curl alone, follows it to its end, and prints its rejects.
#   LONGSHORE_TOKEN=… import.sh TARGET FILE KEY
# Run again with the same KEY, as after a timeout, it follows the first import and starts no second.
set -eu
target=$1 file=$2 key=$3
url=${LONGSHORE_URL:-http://127.0.0.1:7480}

# The token goes through stdin, as other users of the machine can see arguments.
api() {
    printf 'Authorization: Bearer %s\n' "$LONGSHORE_TOKEN" | curl --silent --show-error --header @- "$@"
}

answer=$(api --fail-with-body --request POST --upload-file "$file" --header "Idempotency-Key: $key" \
    "$url/v1/imports?target=$target") || { printf '%s\n' "$answer" >&2; exit 1; }
id=$(printf '%s' "$answer" | sed 's/^{"id":"\([^"]*\)".*/\1/')
api --fail --no-buffer "$url/v1/imports/$id/events" | sed -n 's/^data: //p'
api --fail "$url/v1/imports/$id/rejects"
