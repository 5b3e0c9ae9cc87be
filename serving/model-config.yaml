# Travels in every .mar. `cxreport serve` takes the workers and the batch size from params.yaml instead.
minWorkers: 1
maxWorkers: 1
batchSize: 8
# Milliseconds that a lone request waits for company. Here TorchServe would read 0 as 100.
maxBatchDelay: 1
# Seconds, after which TorchServe replaces the worker.
responseTimeout: 120
startupTimeout: 300
