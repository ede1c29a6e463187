FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/refgame UV_LINK_MODE=copy \
    uv sync --frozen --no-dev --no-editable --extra analysis --compile-bytecode

FROM python:3.12-slim
COPY --from=build /opt/refgame /opt/refgame
RUN useradd --create-home refgame
USER refgame
WORKDIR /home/refgame
ENV PATH=/opt/refgame/bin:$PATH
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/ready')"]
CMD ["refgame", "serve", "--host", "0.0.0.0"]
