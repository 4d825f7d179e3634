# A pod for a Reddwarf node in another Kubernetes. Either scheduler can place it.
apiVersion: v1
kind: Pod
metadata:
  name: visitor
spec:
  tolerations:
    - { key: reddwarf.io/agent, effect: NoSchedule }
  nodeSelector:
    brand.reddwarf.io/reddwarf: "true"
  containers:
    - name: main
      image: reddwarf.io/host
      command:
        - sh
        - -c
        - |
          trap 'exit 0' TERM
          echo "Hello from $HOSTNAME"
          while true; do sleep 3600 & wait; done
