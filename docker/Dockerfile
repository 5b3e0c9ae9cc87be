# From the top of the checkout:
#   docker build -f docker/Dockerfile --target pipeline|serving [--build-arg ACCELERATOR=cuda] .
# One base serves CPU and CUDA: torch's CUDA wheels carry their libraries, and the host gives the driver.
FROM python:3.14-slim-bookworm AS base
# Java runs TorchServe and METEOR. DVC needs git. tini passes signals on, and collects ended processes.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends default-jre-headless git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-log-init --create-home cxreport \
    && install --directory --owner cxreport --mode 700 /workspace \
    && install --directory --owner cxreport --mode 755 /metrics-key
ENV PATH=/opt/cxreport/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false \
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT=false
COPY docker/healthy.py docker/prepare.py /opt/docker/
WORKDIR /workspace
ENTRYPOINT ["tini", "--"]

FROM base AS source
# highdicom needs pyjpegls, which has no wheel for this Python.
RUN apt-get update && apt-get install --yes --no-install-recommends g++ \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir 'uv==0.14.*'
ENV UV_PROJECT_ENVIRONMENT=/opt/cxreport UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy UV_PYTHON_DOWNLOADS=never
WORKDIR /source
COPY . .

FROM source AS pipeline-packages
ARG ACCELERATOR=cpu
RUN --mount=type=cache,target=/root/.cache/uv sh docker/install.sh "$ACCELERATOR" all

FROM source AS serving-packages
ARG ACCELERATOR=cpu
RUN --mount=type=cache,target=/root/.cache/uv sh docker/install.sh "$ACCELERATOR" serve

FROM base AS serving
COPY --from=serving-packages /opt/cxreport /opt/cxreport
USER 10001
EXPOSE 8080
HEALTHCHECK --start-period=2m CMD ["python", "/opt/docker/healthy.py", "8080", "/ping"]
CMD ["cxreport", "serve", "--host", "0.0.0.0", "--port", "8080"]

FROM base AS pipeline
COPY --from=pipeline-packages /opt/cxreport /opt/cxreport
USER 10001
ENV PREFECT_WORKER_WEBSERVER_HOST=127.0.0.1 \
    PREFECT_WORKER_WEBSERVER_PORT=4201 \
    HF_HOME=/workspace/.cxreport/downloads
HEALTHCHECK --start-period=2m CMD ["python", "/opt/docker/healthy.py", "4201", "/health"]
CMD ["cxreport", "schedule"]
