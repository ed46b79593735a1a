#!/bin/sh
# Stands first on PATH as `go` or `cargo`. It takes crew's listening out of the environment, where it would spoil build
# caches and be seen by tests, and runs the real program: `test` through relay.cjs, anything else directly.
crew_home=${0%/*/*} crew_name=${0##*/} crew_reports=${CREW_TEST_REPORTS-} crew_parents=${CREW_TEST_PARENTS-}
unset CREW_TEST_REPORTS CREW_TEST_PARENTS

# Leaves a list of folders without the listeners' in $crew_kept, after a colon.
without_ours() {
  crew_kept= crew_rest=$1:
  while [ -n "$crew_rest" ]; do
    case ${crew_rest%%:*} in
      "$crew_home"/*) ;;
      *) crew_kept=$crew_kept:${crew_rest%%:*} ;;
    esac
    crew_rest=${crew_rest#*:}
  done
}
without_ours "$PATH"
PATH=${crew_kept#:}
if [ -n "${PYTHONPATH-}" ]; then
  without_ours "$PYTHONPATH"
  if [ -n "$crew_kept" ]; then PYTHONPATH=${crew_kept#:}; else unset PYTHONPATH; fi
fi
crew_option="--require \"$crew_home/preload.cjs\""
case ${NODE_OPTIONS-} in
  "$crew_option") unset NODE_OPTIONS ;;
  *"$crew_option"*)
    crew_rest=${NODE_OPTIONS#*"$crew_option"}
    NODE_OPTIONS=${NODE_OPTIONS%%"$crew_option"*}${crew_rest# }
    ;;
esac

if [ -n "$crew_reports" ] && [ -x "$crew_home/node" ]; then
  case " $* " in
    *" test "* | " t "*)
      # The project's NODE_OPTIONS are not meant for the relay, which passes them on.
      [ -z "${NODE_OPTIONS+set}" ] || export CREW_TEST_NODE_OPTIONS="$NODE_OPTIONS"
      unset NODE_OPTIONS
      export CREW_TEST_REPORTS="$crew_reports" CREW_TEST_PARENTS="$crew_parents"
      exec "$crew_home/node" "$crew_home/relay.cjs" "$crew_name" "$@"
      ;;
  esac
fi
exec "$crew_name" "$@"
