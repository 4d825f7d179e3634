import type { Container, VolumeDevice, VolumeMount } from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { eachItem, repeatFinder, requireKeys, validateOneOf, validateText } from "../../../validation/rules";
import { checkDescendingPath, checkNoBacksteps } from "./paths";
import type { Scope } from "./scope";

export function validateMounts(container: Container, scope: Scope, field: Field): void {
  const { volumeMounts, volumeDevices } = container;
  const isRepeatedPath = repeatFinder();
  eachItem(volumeMounts, field.at("volumeMounts"), (mount, at) => {
    requireKeys(mount, ["name", "mountPath"], at);
    if (!scope.volumes.has(mount.name)) at.at("name").notFound(mount.name);
    if (isRepeatedPath(mount.mountPath)) at.at("mountPath").invalid(mount.mountPath, "must be unique");
    // Kubernetes reports these without the mount's index.
    validateMountOptions(mount, container, field.at("volumeMounts"));
    if (mount.subPath && mount.subPathExpr)
      at.at("subPathExpr").invalid(mount.subPathExpr, "cannot be given together with subPath");
  });
  if (!volumeDevices) return;
  validateDevices(volumeDevices, scope, field.at("volumeDevices"));
  const mounts = (volumeMounts ?? []).map(({ name, mountPath }) => ({ name, path: mountPath }));
  const devices = volumeDevices.map(({ name, devicePath }) => ({ name, path: devicePath }));
  validateApart(mounts, devices, "mountPath", field.at("volumeMounts"));
  validateApart(devices, mounts, "devicePath", field.at("volumeDevices"));
}

function validateMountOptions(mount: VolumeMount, { securityContext }: Container, field: Field): void {
  const { mountPropagation, recursiveReadOnly } = mount;
  validateText(mount.subPath, field.at("subPath"), checkDescendingPath);
  validateText(mount.subPathExpr, field.at("subPathExpr"), checkDescendingPath);
  validateOneOf(mountPropagation, ["Bidirectional", "HostToContainer", "None"], field.at("mountPropagation"));
  if (mountPropagation === "Bidirectional" && !securityContext?.privileged) {
    field.at("mountPropagation").forbidden("only a privileged container can have Bidirectional");
  }
  const recursive = field.at("recursiveReadOnly");
  validateOneOf(recursiveReadOnly, ["Disabled", "Enabled", "IfPossible"], recursive);
  if (recursiveReadOnly !== "Enabled" && recursiveReadOnly !== "IfPossible") return;
  if (!mount.readOnly) recursive.forbidden("needs readOnly");
  if ((mountPropagation ?? "None") !== "None") recursive.forbidden("needs the mountPropagation None");
}

function validateDevices(devices: readonly VolumeDevice[], { volumes }: Scope, field: Field): void {
  const isRepeatedName = repeatFinder();
  const isRepeatedPath = repeatFinder();
  eachItem(devices, field, (device, at) => {
    const { name, devicePath } = device;
    const volume = volumes.get(name);
    requireKeys(device, ["name", "devicePath"], at);
    if (isRepeatedName(name)) at.at("name").invalid(name, "must be unique");
    if (!volume) at.at("name").notFound(name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral)
      at.at("name").invalid(name, "only a claimed volume can be a block device");
    if (isRepeatedPath(devicePath)) at.at("devicePath").invalid(devicePath, "must be unique");
    at.at("devicePath").check(devicePath, checkNoBacksteps);
  });
}

interface Use {
  readonly name: string;
  readonly path: string;
}

function validateApart(uses: readonly Use[], others: readonly Use[], pathKey: string, field: Field): void {
  const names = new Set(others.map(({ name }) => name));
  const paths = new Set(others.map(({ path }) => path));
  eachItem(uses, field, ({ name, path }, at) => {
    if (names.has(name)) at.at("name").invalid(name, "cannot be both a mount and a device");
    if (paths.has(path)) at.at(pathKey).invalid(path, "cannot hold both a mount and a device");
  });
}
