#!/usr/bin/env bash
# launch.sh RANKS PROGRAM: runs it under Open MPI, on this machine alone and over shared memory.
((EUID != 0)) || as_root=(--allow-run-as-root)
exec mpirun "${as_root[@]}" --oversubscribe --bind-to none --mca pml ob1 --mca btl self,vader \
    --mca btl_vader_single_copy_mechanism none -n "$@"
