apiVersion: reddwarf.io/v1alpha1
kind: SchedulingClass
metadata:
  name: near-data
spec:
  extenders: ["http://storage-locality.kube-system.svc:8099"]
---
apiVersion: v1
kind: Service
metadata:
  name: storage-locality
  namespace: kube-system
spec:
  selector: { app: storage-locality }
  ports: [{ port: 8099 }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storage-locality
  namespace: kube-system
spec:
  selector:
    matchLabels: { app: storage-locality }
  template:
    metadata:
      labels: { app: storage-locality }
    spec:
      containers:
        - name: extender
          # The host's own Node, if that is under /usr. Any image with Node 20 will do.
          image: reddwarf.io/host
          command: [node, /extender/extender.mjs, /extender/replicas.json]
          readinessProbe:
            tcpSocket: { port: 8099 }
          volumeMounts: [{ name: extender, mountPath: /extender }]
      volumes:
        - name: extender
          configMap: { name: storage-locality }
