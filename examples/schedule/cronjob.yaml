apiVersion: batch/v1
kind: CronJob
metadata:
  name: rollup
spec:
  schedule: "15 4 * * *"
  timeZone: Europe/Berlin
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 3
      # Another try cannot mend a job file, an output that exists or a failed check.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [2, 3, 6]}
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: rollup
              image: registry.example.com/rddbatch:1
              args: [run, /etc/rddbatch/rollup.yaml, -p, "root=s3://lake", -p, day=yesterday]
              envFrom:
                - secretRef: {name: s3}
              resources:
                limits: {cpu: 4, memory: 8Gi} # the budget is half of the memory
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
              terminationMessagePolicy: FallbackToLogsOnError
              volumeMounts:
                - {name: jobs, mountPath: /etc/rddbatch}
                - {name: spill, mountPath: /tmp}
          volumes:
            - {name: jobs, configMap: {name: jobs}}
            - {name: spill, emptyDir: {}}
