packages:
  - apps/*
  - packages/*

# Every tool ships its binary in a package of its own, so no install script needs to run.
ignoredBuiltDependencies:
  - "@parcel/watcher"
  - "@swc/core"
  - cpu-features
  - esbuild
  - protobufjs
  - ssh2
  - unrs-resolver
