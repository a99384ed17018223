# The Secret that the manifests expect. No pod starts without it. Make it with your secret manager,
# or as docs/operations.md shows. The values are letters and digits, and start with a letter.
apiVersion: v1
kind: Secret
metadata:
  name: passwords
  namespace: crawlsight
stringData:
  NATS_PASSWORD: natsPassword
  CLICKHOUSE_PASSWORD: chPassword
  DASHBOARD_TOKEN: atLeastSixteenCharacters
