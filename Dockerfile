# Any Debian-based image with Python 3.11 or later as `python3`, and its headers, will do.
ARG BASE=docker.io/library/python:3.13-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0
ENV PATH=/opt/uv/bin:$PATH \
    UV_PROJECT_ENVIRONMENT=/opt/analogizer \
    UV_PYTHON=python3 \
    UV_PYTHON_DOWNLOADS=never \
    UV_COMPILE_BYTECODE=1 \
    UV_NO_CACHE=1
WORKDIR /source

# The dependencies get a layer of their own, which a change to the source does not rebuild.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --group image --no-install-project
COPY README.md ./
COPY models models
COPY service service
RUN uv sync --frozen --no-default-groups --group image --no-editable

FROM ${BASE}
RUN useradd --uid 10001 --user-group --no-create-home analogizer \
    && install -d -o analogizer -g analogizer -m 700 /data \
    && install -d -o analogizer -g analogizer /var/cache/analogizer
COPY --from=build /opt/analogizer /opt/analogizer
ENV PATH=/opt/analogizer/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/analogizer \
    ANALOGIZER_DATA_DIR=/data \
    ANALOGIZER_HOST=0.0.0.0 \
    ANALOGIZER_PORT=8000
USER 10001:10001
RUN analogizer compile

VOLUME /data
EXPOSE 8000
# The start period allows for compiling again, on a processor unlike the one that built the image.
HEALTHCHECK --interval=10s --timeout=5s --start-period=120s \
    CMD python -c "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:$ANALOGIZER_PORT/readyz')"
ENTRYPOINT ["analogizer"]
CMD ["serve"]
