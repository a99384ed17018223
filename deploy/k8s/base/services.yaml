# every-service.yaml adds the broker's address, the health probes and the security settings.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fetcher
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: fetcher }
  template:
    metadata:
      labels: { app.kubernetes.io/name: fetcher }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight
          args: [service, fetcher]
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: robots
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: robots }
  template:
    metadata:
      labels: { app.kubernetes.io/name: robots }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight
          args: [service, robots]
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 512Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: eligibility
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: eligibility }
  template:
    metadata:
      labels: { app.kubernetes.io/name: eligibility }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight
          args: [service, eligibility]
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 256Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: renderer
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: renderer }
  template:
    metadata:
      labels: { app.kubernetes.io/name: renderer }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight-renderer
          args: [service, renderer, --tabs=2]
          resources:
            requests: { cpu: "1", memory: 2Gi }
            limits: { memory: 2Gi }
          # Chromium's sandbox needs user namespaces, which the default seccomp profile forbids.
          # The sandbox applies its own, stricter filter.
          securityContext:
            seccompProfile: { type: Unconfined }
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: uadiff
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: uadiff }
  template:
    metadata:
      labels: { app.kubernetes.io/name: uadiff }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight
          args: [service, uadiff]
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 256Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: discovery
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: discovery }
  template:
    metadata:
      labels: { app.kubernetes.io/name: discovery }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight
          args: [service, discovery]
          resources:
            requests: { cpu: 50m, memory: 256Mi }
            limits: { memory: 256Mi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorer
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: scorer }
  template:
    metadata:
      labels: { app.kubernetes.io/name: scorer }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight
          args: [service, scorer]
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 1Gi }
          env:
            - name: CLICKHOUSE_PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: CLICKHOUSE_PASSWORD } }
            - name: CRAWLSIGHT_CLICKHOUSE
              value: http://crawlsight:$(CLICKHOUSE_PASSWORD)@clickhouse:8123/crawlsight
---
# Each watched site has one watcher at a time. The other replica takes over within 20 seconds.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: watcher
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: watcher }
  template:
    metadata:
      labels: { app.kubernetes.io/name: watcher }
    spec:
      containers:
        - name: crawlsight
          image: crawlsight
          args: [service, watcher, --config=/etc/crawlsight/sites.yaml]
          resources:
            requests: { cpu: 200m, memory: 1Gi }
            limits: { memory: 1Gi }
          env:
            - name: CLICKHOUSE_PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: CLICKHOUSE_PASSWORD } }
            - name: CRAWLSIGHT_CLICKHOUSE
              value: http://crawlsight:$(CLICKHOUSE_PASSWORD)@clickhouse:8123/crawlsight
          volumeMounts:
            - { name: sites, mountPath: /etc/crawlsight }
      volumes:
        - name: sites
          configMap: { name: sites }
