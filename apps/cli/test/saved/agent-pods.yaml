apiVersion: v1
kind: Pod
metadata: { name: finished }
spec:
  restartPolicy: Never
  automountServiceAccountToken: false
  containers:
    - { name: main, image: reddwarf.io/host, command: [sh, -c, "echo last words; exit 3"] }
---
# Prints a line from its image for each time that it has started.
apiVersion: v1
kind: Pod
metadata: { name: counter }
spec:
  automountServiceAccountToken: false
  volumes: [{ name: kept, emptyDir: {} }]
  containers:
    - name: main
      image: example.com/greeting:1
      imagePullPolicy: Never
      volumeMounts: [{ name: kept, mountPath: /kept }]
      command:
        - sh
        - -c
        - cat greeting >>"$REDDWARF_MOUNTS/kept/runs"; cat "$REDDWARF_MOUNTS/kept/runs"; exec sleep 1000
