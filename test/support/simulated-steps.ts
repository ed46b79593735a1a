// Parts of workflows for `simulate`, which runs no command and starts no agent.
export const team = { roles: { writer: { access: "write" }, reader: {} } };
export const command = (id, more) => ({ id, run: "true", writes: id, ...more });
