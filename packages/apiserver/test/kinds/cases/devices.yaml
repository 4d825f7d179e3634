deviceClass:
  its parameters are an object:
    { set: { spec.config.0.opaque.parameters: [1] }, refused: ["Invalid spec.config[0].opaque.parameters"] }
deviceClaim:
  asks for one device:
    {
      set: { spec.devices.requests.0.exactly.count: null },
      stored: { spec.devices.requests.0.exactly.count: 1 },
      row: sample|pending|2m,
    }
  shows its state: { status: {}, row: "sample|allocated,reserved|2m" }
  its requests differ:
    set: { spec.devices.requests.2: { name: a, exactly: { deviceClassName: gpu } } }
    refused: ["Duplicate spec.devices.requests[2].name"]
  a constraint names a request:
    {
      set: { spec.devices.constraints.0.requests: [b/small] },
      refused: ["Invalid spec.devices.constraints[0].requests[0]"],
    }
  is reserved only when allocated:
    { status: { status.allocation: null, status.devices: null }, refused: [Forbidden status.reservedFor] }
  keeps its spec: { update: { spec.devices.config: null }, refused: [Invalid spec] }
deviceClaimTemplate:
  gives no name: { set: { spec.metadata.name: a }, refused: [Forbidden spec.metadata.name] }
deviceSlice:
  shows its pool: { row: sample||gpu.example.com|a|2m }
  says once where it is: { set: { spec.allNodes: true }, refused: [Invalid spec] }
  a version is semantic:
    {
      set: { spec.devices.0.attributes.model: { version: "1.2" } },
      refused: ["Invalid spec.devices[0].attributes[model].version"],
    }
  keeps its pool:
    { update: { spec.pool.name: b, spec.pool.generation: 2 }, refused: [Invalid spec.pool.name] }
