// Swagger UI fills a form's fields with their examples, or with made-up values, and sends them.
// Here they start with their defaults or blank, and an example moves to the description.
function blankOptionalFields(form) {
  for (const [name, field] of Object.entries(form.properties ?? {})) {
    if (form.required?.includes(name) || field.default != null) continue;
    const variant = { ...field, ...field.anyOf?.[0] };
    if (variant.format === "binary" || variant.type === "array") continue;
    const example = variant.examples?.[0] ? ` Example: \`${variant.examples[0]}\`` : "";
    const description = (variant.description ?? "") + example;
    form.properties[name] = { type: "string", default: "", description };
  }
}

// The resolver below would drop whatever stands beside a reference, such as an example.
function withReferenceApart(_, value) {
  if (!value?.$ref || Object.keys(value).length === 1) return value;
  const { $ref, ...beside } = value;
  return { ...beside, allOf: [{ $ref }] };
}

const spec = JSON.parse(await (await fetch("openapi.json")).text(), withReferenceApart);
for (const operation of Object.values(spec.paths).flatMap(Object.values)) {
  const form = operation.requestBody?.content["multipart/form-data"]?.schema;
  if (form) blankOptionalFields(form);
  for (const parameter of operation.parameters ?? []) {
    if (parameter.required) parameter.example ??= parameter.schema.examples?.[0];
  }
}
// Swagger UI's resolver for OpenAPI 3.1 takes seconds for each operation that is opened. The one
// for 3.0 follows plain references just as well, and what it gives is still shown as 3.1.
const quickReferences = ({ fn: { resolveSubtree } }) => ({
  fn: { resolveSubtree: (all, ...rest) => resolveSubtree({ ...all, openapi: "3.0.3" }, ...rest) },
});
// With a validator, the schema's address would be sent to Swagger's own site.
SwaggerUIBundle({
  spec,
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null,
  plugins: [quickReferences],
});
