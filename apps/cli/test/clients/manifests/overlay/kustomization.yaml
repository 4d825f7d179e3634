resources: [../shop]
labels: [{ pairs: { part-of: shop } }]
images: [{ name: web, newTag: "2" }]
configMapGenerator: [{ name: prices, literals: [tea=2] }]
