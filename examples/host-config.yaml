# Two hosts that only wait. Set `daemonset: true` for one on each node.
apiVersion: reddwarf.io/v1alpha1
kind: HostConfig
metadata:
  name: hosts
spec:
  image: reddwarf.io/host
  replicas: 2
  args: [sh, -c, 'trap exit TERM; echo "joined $LATTICE"; sleep 86400 & wait']
  env:
    - { name: LATTICE, value: default }
  schedulingOptions:
    daemonset: false
    resources:
      requests: { cpu: 10m, memory: 16Mi }
    podTemplateAdditions:
      tolerations:
        - { key: dedicated, value: hosts, effect: NoSchedule }
