// What is done to a store from outside its API servers.
export { connectStore, type StoreFlags } from "../store/connect";
export { type Backup, readBackup, writeBackup } from "./file";
export { refuseForeignStore } from "./ownership";
export { checkDataDir, restoreBackup, restoreKeys } from "./restore";
export { keysLock } from "../setup/keys-lock";
export { takeBackup } from "./take";
export { KeyFiles } from "../store/sealing/key-files";
