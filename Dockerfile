FROM python:3.15-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY core core
COPY app app
COPY clients/js/src clients/js/src
RUN python -m venv /opt/coawilda && /opt/coawilda/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.15-slim
COPY --from=build /opt/coawilda /opt/coawilda
RUN useradd --uid 10001 --no-create-home coawilda && install -d -o coawilda /data /var/cache/coawilda

# numba reads its cache only from a folder that it can also write to. Entries are keyed by processor,
# so on a kind other than the builder's, a container's first start adds its own.
ENV PATH=/opt/coawilda/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/coawilda \
    COAWILDA_HOST=0.0.0.0
USER 10001
RUN python -c "from coawilda import Recommender; Recommender().warm_up()"

# The default store is ./coawilda-data. Naming it in a variable would clash with COAWILDA_REDIS_URL.
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m CMD ["python", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.getenv('COAWILDA_PORT') or 8000)); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["coawilda"]
CMD ["serve"]
