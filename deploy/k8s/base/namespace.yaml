apiVersion: v1
kind: Namespace
metadata:
  name: crawlsight
  labels:
    # Only the renderer falls short of this level. docs/operations.md says why.
    pod-security.kubernetes.io/warn: restricted
