greeting: hello
replicas: 1
exposed: false
nodeSelector: {}
