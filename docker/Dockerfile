# Build from the project's root: docker build -f docker/Dockerfile -t burble .
FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY core core
COPY adapters adapters
COPY plugins plugins
RUN python -m venv --without-pip /opt/burble \
 && python -m pip --python /opt/burble/bin/python install --no-cache-dir -c constraints.txt .

FROM python:3.13-slim
RUN useradd --uid 10001 --no-create-home burble && install -d -o burble -m 700 /data
COPY --from=build /opt/burble /opt/burble
ENV PATH=/opt/burble/bin:$PATH BURBLE_DATA_DIR=/data BURBLE_MONITOR_PORT=8080
USER 10001
WORKDIR /data
VOLUME /data
HEALTHCHECK --start-period=2m CMD ["python", "-c", \
  "import os, urllib.request as u; u.build_opener(u.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"BURBLE_MONITOR_PORT\"]}/health', timeout=10)"]
ENTRYPOINT ["burble"]
CMD ["run"]
