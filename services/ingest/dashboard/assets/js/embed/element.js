// <longshore-import url="…">: frames a ticket's import page, gives it the host's colours, and passes its events on.
//
// This is a plain script, so that a page of any origin can load it.

customElements.define(
  "longshore-import",
  class extends HTMLElement {
    static observedAttributes = ["url"];

    #root = this.attachShadow({ mode: "open" });
    #frame = document.createElement("iframe");
    #life = new AbortController();

    connectedCallback() {
      const { signal } = (this.#life = new AbortController());
      addEventListener("message", (message) => this.#receive(message), { signal });
      matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.restyle(), { signal });
    }

    disconnectedCallback() {
      this.#life.abort();
    }

    /** A new frame, as an old one would not load again for a URL that differs only in its fragment. */
    attributeChangedCallback() {
      const src = this.getAttribute("url");
      this.#frame = Object.assign(document.createElement("iframe"), { src, title: this.title || "Import a file" });
      this.#frame.style.cssText = "display: block; width: 100%; height: 20rem; border: 0";
      this.#root.replaceChildren(...(src ? [this.#frame] : []));
    }

    /** Call it when the host's colours have changed. */
    restyle() {
      const style = getComputedStyle(this);
      const own = (/** @type {string} */ name) => style.getPropertyValue(`--longshore-${name}`).trim();
      const accent = own("accent") || style.accentColor.replace("auto", "");
      const look = {
        accent,
        text: own("text") || style.color,
        background: own("background") || this.#background(),
        font: style.fontFamily,
      };
      if (this.#frame.isConnected) this.#frame.contentWindow?.postMessage({ longshore: look }, this.#origin);
    }

    /** The nearest that is not see-through. */
    #background() {
      for (let element = /** @type {Element | null} */ (this); element; element = element.parentElement) {
        const colour = getComputedStyle(element).backgroundColor;
        if (colour !== "rgba(0, 0, 0, 0)") return colour;
      }
      return "";
    }

    get #origin() {
      return new URL(this.#frame.src).origin;
    }

    /** @param {MessageEvent} message */
    #receive({ source, origin, data }) {
      if (!source || source !== this.#frame.contentWindow || origin !== this.#origin) return;
      if (data.type === "ready") this.restyle();
      else if (data.type === "height") this.#frame.style.height = `${data.detail}px`;
      else this.dispatchEvent(new CustomEvent(`longshore-${data.type}`, { detail: data.detail, bubbles: true }));
    }
  },
);
