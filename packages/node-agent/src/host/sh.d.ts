declare module "*.sh" {
  const script: string;
  export default script;
}
