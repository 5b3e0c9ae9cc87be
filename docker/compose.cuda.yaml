# Trains and serves on the host's GPUs: docker compose -f compose.yaml -f compose.cuda.yaml up
x-cuda: &cuda
  build:
    args: { ACCELERATOR: cuda }
  deploy:
    resources:
      reservations:
        devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

services:
  worker: *cuda
  serving: *cuda
