# When and where the flows run. `cxreport schedule` deploys this file; restart it after a change.
# Times are UTC, unless a schedule names a `timezone` such as Europe/Berlin.
definitions:
  pool: &pool
    name: cxreport
    job_variables:
      working_dir: "{{ $PWD }}" # this workspace, which every worker must see at the same path

# Without a pull step, Prefect would copy the workspace, patient data and all, to run in the copy.
pull:
  - prefect.deployments.steps.set_working_directory: { directory: . }

# No concurrency_limit: a killed run would keep its slot. The flows take turns by a file lock instead.
deployments:
  - name: nightly
    entrypoint: flows/pipeline.py:ingest
    schedules: [{ cron: "10 1 * * *" }]
    work_pool: *pool

  - name: weekly
    entrypoint: flows/pipeline.py:retrain
    schedules: [{ cron: "10 3 * * 6" }]
    work_pool:
      <<: *pool
      name: cxreport # to train elsewhere, name another pool, and run `cxreport schedule --pool NAME` there

  - name: hourly
    entrypoint: flows/monitoring.py:monitor
    schedules: [{ cron: "0 * * * *" }]
    parameters:
      on_drift: "" # a deployment to start when drift is found, such as cxreport-retrain/weekly
    work_pool: *pool
