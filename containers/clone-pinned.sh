#!/bin/sh
# clone-pinned OWNER/NAME FOLDER [BRANCH]: a GitHub repository as it stood on $PINNED_DAY.
set -eu
git clone --quiet ${3:+--branch "$3"} "https://github.com/$1" "$2"
cd "$2"
git checkout --quiet "$(git rev-list -1 --first-parent --before="${PINNED_DAY:?}T00:00Z" HEAD)"
