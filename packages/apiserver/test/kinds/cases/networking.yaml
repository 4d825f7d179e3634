endpoints:
  shows the first three: { row: "sample|10.1.0.1:80,[fd00::1]:80,10.1.0.1:81 + 1 more...|2m" }
  are not link-local:
    { set: { subsets.0.addresses.1.ip: "fe80::1" }, refused: ["Invalid subsets[0].addresses[1].ip"] }
  need an address: { set: { subsets.0: {} }, refused: ["Required subsets[0]"] }
endpointSlice:
  gets its defaults:
    { stored: { ports.0: { name: "", protocol: TCP, port: 80 } }, row: "sample|IPv4|80,81|10.1.0.1|2m" }
  has one family: { set: { endpoints.0.addresses: ["fd00::1"] }, refused: ["Invalid endpoints[0].addresses"] }
  may be empty: { set: { endpoints: [] }, stored: { endpoints: null } }
  its addresses are canonical:
    {
      set: { addressType: IPv6, endpoints.0.addresses: ["FD00::1"] },
      refused: ["Invalid endpoints[0].addresses[0]"],
    }
  a label is a new generation: { update: { metadata.labels.a: b }, stored: { metadata.generation: 2 } }
  keeps its type: { set: { endpoints: null }, update: { addressType: IPv6 }, refused: [Invalid addressType] }
namedSlice:
  has full names: { set: { endpoints.0.addresses: [a] }, refused: ["Invalid endpoints[0].addresses[0]"] }
ingress:
  shows its hosts: { status: {}, row: "sample|main|*.example.com|192.0.2.1,lb.example.com|80, 443|2m" }
  leads somewhere: { set: { spec: {} }, refused: [Invalid spec] }
  a host is a name: { set: { spec.rules.0.host: 192.0.2.1 }, refused: ["Invalid spec.rules[0].host"] }
  a prefix is plain:
    {
      set: { spec.rules.0.http.paths.0.path: /a/../b },
      refused: ["Invalid spec.rules[0].http.paths[0].path"],
    }
  a path has a type:
    {
      set: { spec.rules.0.http.paths.0.pathType: null },
      refused: ["Required spec.rules[0].http.paths[0].pathType"],
    }
  has one class:
    set: { metadata.annotations: { kubernetes.io/ingress.class: other } }
    refused: [Invalid annotations.kubernetes.io/ingress.class]
  counts its generations: { update: { spec.tls: null }, stored: { metadata.generation: 2 } }
ingressClass:
  shows its parameters: { row: sample|example.com/ingress|Settings.example.com/a|2m }
  its scope is the cluster:
    { set: { spec.parameters.scope: null }, refused: [Forbidden spec.parameters.namespace] }
  keeps its controller: { update: { spec.controller: example.com/other }, refused: [Invalid spec.controller] }
networkPolicy:
  its rules give its types:
    {
      set: { spec.policyTypes: null },
      stored: { spec.policyTypes: [Ingress, Egress] },
      row: sample|app=web|2m,
    }
  a range of ports rises:
    { set: { spec.ingress.0.ports.0.endPort: 79 }, refused: ["Invalid spec.ingress[0].ports[0].endPort"] }
  an exception lies inside:
    set:
      {
        spec.egress.0.to.0.ipBlock:
          { cidr: "fd00::/32", except: ["fd00:0:1::/48", "fd00:1::/48", "fd00::/32"] },
      }
    refused:
      ["Invalid spec.egress[0].to[0].ipBlock.except[1]", "Invalid spec.egress[0].to[0].ipBlock.except[2]"]
  a peer is of one type:
    { set: { spec.egress.0.to.0.podSelector: {} }, refused: ["Forbidden spec.egress[0].to[0]"] }
ipAddress:
  shows its parent: { row: "2001:db8::1|things.example.com/a/b" }
  has a canonical name: { set: { metadata.name: "2001:db8:0::1" }, refused: [Invalid metadata.name] }
  keeps its parent: { update: { spec.parentRef.name: c }, refused: [Invalid spec.parentRef] }
serviceCidr:
  has no host bits: { set: { spec.cidrs: [10.200.0.1/24] }, refused: ["Invalid spec.cidrs[0]"] }
  gains a family:
    {
      set: { spec.cidrs: [10.200.0.0/24] },
      update: { spec.cidrs.1: "fd00:1::/112" },
      row: "sample|10.200.0.0/24,fd00:1::/112|2m",
    }
  keeps its ranges: { update: { spec.cidrs.0: 10.201.0.0/24 }, refused: ["Invalid spec.cidrs[0]"] }
