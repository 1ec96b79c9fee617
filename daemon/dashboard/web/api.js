export class ApiError extends Error {
  /** @param {number} status 0 if no answer came. @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const session = {
  token: () => sessionStorage.getItem("token") ?? "",
  /** @param {string} token */
  begin: (token) => sessionStorage.setItem("token", token.trim()),
  end: () => sessionStorage.removeItem("token"),
};

/** @param {string} name */
export const targetPath = (name) => `targets/${encodeURIComponent(name)}`;

/**
 * @template T
 * @param {string} method
 * @param {string} path Below v1/, and relative, so that the page also works behind a proxy.
 * @param {object} [body]
 * @returns {Promise<T>}
 */
export async function call(method, path, body) {
  if (!/^[!-~]+$/.test(session.token())) throw new ApiError(401, "That is not a token.");
  try {
    const response = await fetch(`v1/${path}`, {
      method,
      headers: { Authorization: `Bearer ${session.token()}`, "Content-Type": "application/json" },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: AbortSignal.timeout(8000),
    });
    const reply = response.status === 204 ? {} : await response.json();
    if (!response.ok) throw new ApiError(response.status, reply.detail ?? response.statusText);
    return reply;
  } catch (error) {
    throw error instanceof ApiError ? error : new ApiError(0, "The daemon does not answer.");
  }
}
