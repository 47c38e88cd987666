#!/bin/sh
# Runs a study under Slurm, with a rank on each node:  sbatch --nodes=8 study.sbatch imagenet.ini
# Two minutes before the time limit heed saves its state, and the job goes back into the queue.
#SBATCH --job-name=heed
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# In the background, since a shell runs no trap while it waits for a command in the foreground.
mpirun --bind-to none heed run "$1" &
study=$!

stop_and_requeue() {
  kill -USR1 $study
  wait $study || scontrol requeue "$SLURM_JOB_ID"
  exit
}

trap stop_and_requeue USR1
wait $study
