resources: [web.yaml, storage.yaml, rules.yaml]
