"""A small project with a design, shared by the tests of answers and interfaces."""

SHOP = """
    --- shop/__init__.py
    --- shop/prices.py
    RATE = 2

    def discount(amount, coupon):
        "Applies a coupon, unless it has expired."
        return amount * RATE if coupon.expired else amount - coupon.value
    --- shop/cart.py
    from shop.prices import discount

    class Base:
        def total(self): ...

    class Cart(Base):
        def total(self):
            return discount(1, self.coupon)

    class Gift(Base):
        def total(self): ...

    def FetchAll(): ...
    --- shop/web.py
    from flask import Flask
    from shop.cart import Base, Cart
    app = Flask(__name__)

    @app.post("/checkout")
    def checkout():
        return Cart().total()

    def summary(order: Base):
        return order.total()

    def audit(thing, discount):
        thing.total()
        discount()
    --- tests/test_web.py
    from shop.web import checkout

    def test_checkout():
        checkout()

    def test_unrelated(): ...
    --- .kg/project.yaml
    name: shop
    --- .kg/design/components.yaml
    - id: pricing
      name: Pricing
      constraints: [no-floats]
      implementation:
        - {kind: file, path: shop/prices.py}
    - id: cart
      name: Cart
      depends_on: [pricing]
      implementation:
        - {kind: symbol, path: shop/cart.py, symbol: Cart}
    - id: web
      name: Web
      depends_on: [cart]
      implementation:
        - {kind: glob, path: shop/w*.py}
    --- .kg/design/constraints.yaml
    id: no-floats
    title: No floats
    statement: Money is counted in cents.
"""

REQUIREMENTS = """
    --- .kg/design/requirements.yaml
    id: REQ-1
    title: Totals
    intent: A cart adds up its items.
    implemented_by: [cart]
    acceptance: [AC-1]
    --- .kg/design/acceptance.yaml
    id: AC-1
    title: Checkout works
    statement: Checking out gives the total.
    verification:
      - {kind: test, path: tests/test_web.py, symbol: test_checkout}
"""
