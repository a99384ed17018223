apiVersion: batch/v1
kind: CronJob
metadata:
  name: sweep
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 3600
  jobTemplate:
    spec:
      # Do not retry: one failed site would repeat every site's audit. An evicted pod is still replaced.
      backoffLimit: 0
      # Stop a hung sweep after 23 hours, so that the next night's sweep can start.
      activeDeadlineSeconds: 82800
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      template:
        metadata:
          labels: { app.kubernetes.io/name: sweep }
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: crawlsight
              image: crawlsight
              args: [sweep, /etc/crawlsight/sites.yaml, --no-workers, --parallel=20, --skip-newer-than=12h]
              env:
                - name: NATS_PASSWORD
                  valueFrom: { secretKeyRef: { name: passwords, key: NATS_PASSWORD } }
                - name: CRAWLSIGHT_NATS
                  value: nats://crawlsight:$(NATS_PASSWORD)@nats-0.nats:4222,nats://crawlsight:$(NATS_PASSWORD)@nats-1.nats:4222,nats://crawlsight:$(NATS_PASSWORD)@nats-2.nats:4222
                - name: CLICKHOUSE_PASSWORD
                  valueFrom: { secretKeyRef: { name: passwords, key: CLICKHOUSE_PASSWORD } }
                - name: CRAWLSIGHT_CLICKHOUSE
                  value: http://crawlsight:$(CLICKHOUSE_PASSWORD)@clickhouse:8123/crawlsight
              resources:
                requests: { cpu: 50m, memory: 512Mi }
                limits: { memory: 512Mi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: sites, mountPath: /etc/crawlsight }
          volumes:
            - name: sites
              configMap: { name: sites }
