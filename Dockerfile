FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
# Variables, not flags, so that the pins also hold where pip installs the build backend.
RUN python -m venv /opt/sayso \
    && PIP_CONSTRAINT=constraints.txt PIP_BUILD_CONSTRAINT=constraints.txt \
    /opt/sayso/bin/pip install --no-cache-dir '.[otel,postgres]'

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /app --create-home sayso
COPY --from=build /opt/sayso /opt/sayso
ENV PATH=/opt/sayso/bin:$PATH PYTHONUNBUFFERED=1
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001
# Put sayso.yml and your tools here. Without DATABASE_URL, the SQLite file is here too, so make it a volume.
WORKDIR /app
EXPOSE 3000
# Not /readyz: a restart cures no outage of the database, and would lose the results that wait for its end.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 3000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["sayso"]
CMD ["serve", "--host", "0.0.0.0"]
