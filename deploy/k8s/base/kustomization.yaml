apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: crawlsight

resources:
  - namespace.yaml
  - nats.yaml
  - clickhouse.yaml
  - services.yaml
  - console.yaml
  - sweep.yaml
  - network-policies.yaml
  - disruption-budgets.yaml

patches:
  - path: every-service.yaml
    target: { kind: Deployment }
  # The console's /metrics needs a token, so it is not annotated for scraping.
  - patch: |
      - { op: remove, path: /spec/template/metadata/annotations }
    target: { kind: Deployment, name: console }

images:
  - { name: crawlsight, newTag: 0.1.0 }
  - { name: crawlsight-renderer, newTag: 0.1.0 }

configMapGenerator:
  - { name: sites, files: [sites.yaml] }
  - { name: nats, files: [nats.conf] }
  - { name: clickhouse, files: [clickhouse.xml] }
