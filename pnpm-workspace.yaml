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

# For compare/ and bench/. They are not in package.json, since npm reads that to install from git, and knows no workspace:.
packageExtensions:
  reddwarf:
    dependencies:
      "@reddwarf/client": workspace:*
      "@reddwarf/core": workspace:*
      "@reddwarf/testing": workspace:*
