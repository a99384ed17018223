apiVersion: v1
kind: Service
metadata:
  name: clickhouse
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: clickhouse }
  ports:
    - { name: http, port: 8123 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: clickhouse
spec:
  serviceName: clickhouse
  # The tables are not replicated. While this pod is unavailable, runs wait in the broker.
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: clickhouse }
  template:
    metadata:
      labels: { app.kubernetes.io/name: clickhouse }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 101
        fsGroup: 101
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: clickhouse
          image: clickhouse/clickhouse-server:25.8
          env:
            - { name: CLICKHOUSE_USER, value: crawlsight }
            - name: CLICKHOUSE_PASSWORD
              valueFrom: { secretKeyRef: { name: passwords, key: CLICKHOUSE_PASSWORD } }
          ports:
            - { name: http, containerPort: 8123 }
          startupProbe:
            httpGet: { path: /ping, port: http }
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /ping, port: http }
          livenessProbe:
            httpGet: { path: /ping, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "1", memory: 4Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/clickhouse }
            # The image's entry point writes the user's settings to this folder.
            - { name: users, mountPath: /etc/clickhouse-server/users.d }
            # Mounting the whole folder would hide the image's own file, which opens the ports.
            - { name: config, mountPath: /etc/clickhouse-server/config.d/crawlsight.xml, subPath: clickhouse.xml }
            - { name: logs, mountPath: /var/log/clickhouse-server }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: users, emptyDir: {} }
        - { name: config, configMap: { name: clickhouse } }
        - { name: logs, emptyDir: { sizeLimit: 1Gi } }
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
