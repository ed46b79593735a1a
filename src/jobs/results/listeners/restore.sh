#!/bin/sh
# Stands first on PATH as `node`, `python` or `pytest`, for a command that sets NODE_OPTIONS or PYTHONPATH itself. It puts
# crew's entry back, and runs the real program.
crew_own=${0%/*} crew_home=${0%/*/*} crew_name=${0##*/}

# A version manager's own stand-in searches PATH too, and must not find this one again.
crew_kept= crew_rest=$PATH:
while [ -n "$crew_rest" ]; do
  [ "${crew_rest%%:*}" = "$crew_own" ] || crew_kept=$crew_kept:${crew_rest%%:*}
  crew_rest=${crew_rest#*:}
done
PATH=${crew_kept#:}

if [ -n "${CREW_TEST_REPORTS-}" ] && [ "$crew_name" = node ]; then
  case ${NODE_OPTIONS-} in
    *"$crew_home"/*) ;;
    *) export NODE_OPTIONS="--require \"$crew_home/preload.cjs\"${NODE_OPTIONS+ $NODE_OPTIONS}" ;;
  esac
  # For node.cjs, which puts this back on PATH for the scripts that npm starts.
  export CREW_TEST_RESTORE="$crew_own"
elif [ -n "${CREW_TEST_REPORTS-}" ]; then
  case ${PYTHONPATH-} in
    *"$crew_home"/*) ;;
    "") export PYTHONPATH="$crew_home/python/." ;;
    *) export PYTHONPATH="$crew_home/python:$PYTHONPATH" ;;
  esac
fi
exec "$crew_name" "$@"
