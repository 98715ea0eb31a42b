import { defineConfig } from "vite";

export default defineConfig({
  base: "./", // so that a proxy can serve Roundlog under any path
  build: {
    chunkSizeWarningLimit: 3000, // GraphiQL's page; a test guards the size of the console
    rolldownOptions: {
      input: ["index.html", "graphiql.html"],
      output: { keepNames: true }, // GraphiQL labels its icons by their functions' names
      checks: { pluginTimings: false, moduleLevelDirective: false },
    },
    license: { fileName: "licenses.md" },
  },
});
