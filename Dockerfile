FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY kg kg
COPY queries queries
RUN python -m venv /opt/kg && /opt/kg/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home kg && install -d -o kg -g kg -m 700 /state
COPY --from=build /opt/kg /opt/kg
ENV PATH=/opt/kg/bin:$PATH KG_HOME=/state
USER 10001
WORKDIR /home/kg
VOLUME /state
EXPOSE 7437
HEALTHCHECK --interval=10s --start-period=20s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 7437); c.request('GET', '/ready'); assert c.getresponse().status == 200"]
ENTRYPOINT ["kg"]
CMD ["--help"]
