// Builds stoker.vsix, with a copy of the panel's page in it.
import { cpSync, rmSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
cpSync("../../src/stoker/frontends/web/page", "dist/page", {
  recursive: true,
  filter: (path) => !path.endsWith(".ts"),
});
cpSync("icon.svg", "dist/icon.svg");
cpSync("../../LICENSE", "dist/LICENSE");
await createVSIX({ packagePath: "stoker.vsix", dependencies: false, allowMissingRepository: true, skipLicense: true });
