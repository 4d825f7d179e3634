apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: NodePort
  selector:
    app: web
  ports:
    - port: 80
      targetPort: http
      nodePort: 30080
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  index.cgi: |
    #!/bin/sh
    if visits=$(redis-cli -e -h redis-0.redis incr visits); then
      printf 'Content-Type: text/plain\r\n\r\nVisit %s, served by %s\n' "$visits" "$HOSTNAME"
    else
      printf 'Status: 503 Service Unavailable\r\n\r\nRedis is away\n'
    fi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      securityContext:
        runAsUser: 65534
      containers:
        - name: web
          image: example.com/visits:1
          imagePullPolicy: Never
          command: [sh, -c, "trap 'exit 0' TERM; httpd -f -p 8080 -h /www & wait"]
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            tcpSocket:
              port: http
            periodSeconds: 1
          lifecycle:
            # Serves on until every node has stopped sending it requests.
            preStop:
              sleep:
                seconds: 2
          volumeMounts:
            - name: scripts
              mountPath: /www/cgi-bin
      volumes:
        - name: scripts
          configMap:
            name: web
            defaultMode: 0555
