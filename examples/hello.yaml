# The image reddwarf.io/host is the node's own /usr, so this pod needs no registry.
apiVersion: v1
kind: Pod
metadata:
  name: hello
spec:
  containers:
    - name: hello
      image: reddwarf.io/host
      command:
        - sh
        - -c
        - |
          trap 'echo Goodbye; exit 0' TERM
          echo "Hello from $HOSTNAME"
          while true; do sleep 3600 & wait; done
      resources:
        requests:
          cpu: 10m
        limits:
          memory: 64Mi
